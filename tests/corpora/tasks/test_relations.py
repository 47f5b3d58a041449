import pytest

from headwise.errors import FileError
from tests.corpora.tasks.samples import RELATIONS, load, summary


def test_tags_fall_on_word_boundaries(tmp_path):
    task = load(tmp_path, "relations", RELATIONS)
    assert summary(task.train) == [
        ('Zoë\'s " old " tea pot , 3.5 kg , is in a box .', [((4, 6), (13, 14), "Content-Container(e1,e2)")]),
        ("Owls like dusk", [((2, 3), (0, 1), "Other")]),
    ]
    assert task.unscored == {"Other"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Other\n", "", "line 5: no label.*TEST_FILE_FULL"),
        ("Other\n", "Other\nOther\n", "line 7: 'Other' is not"),
        ("Owls</e2>", "Owls", "line 5: the sentence has </e2> 0 times"),
        ("dusk", " ", "line 5: an entity has no word"),
        ('dusk</e1>"', "dusk</e1>", "line 5: .* closing quotation mark"),
    ],
)
def test_faults(tmp_path, old, new, message):
    with pytest.raises(FileError, match=message):
        load(tmp_path, "relations", RELATIONS.replace(old, new))
