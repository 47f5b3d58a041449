from headwise.report.theme import category_colours


def test_no_two_categories_share_a_colour_and_each_keeps_its_own():
    assert len(set(category_colours(100))) == 100
    assert category_colours(100)[:15] == category_colours(15)
