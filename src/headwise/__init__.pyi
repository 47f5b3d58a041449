from .comparison import compare as compare
from .corpora.pairs import load_pairs as load_pairs
from .corpora.questions import load_questions as load_questions
from .corpora.sheets import load_sheet as load_sheet
from .corpora.tasks import load_task as load_task
from .corpora.tasks import load_tasks as load_tasks
from .corpora.treebank import load_treebank as load_treebank
from .errors import HeadwiseError as HeadwiseError
from .errors import HeadwiseWarning as HeadwiseWarning
from .models.checkpoint import Checkpoint as Checkpoint
from .runs.in_memory import load_model as load_model
from .runs.in_memory import mask_heads as mask_heads
from .runs.result import Result as Result
from .runs.result import load_result as load_result
from .studies.ablate import ablate as ablate
from .studies.clusters import clusters as clusters
from .studies.finetune_questions import finetune_questions as finetune_questions
from .studies.finetune_similarity import finetune_similarity as finetune_similarity
from .studies.heads import demo as demo
from .studies.heads import heads as heads
from .studies.inspect import inspect as inspect
from .studies.layers import layers as layers
from .studies.probe import probe as probe
from .studies.questions import questions as questions
from .sweeps import sweep as sweep
from .sweeps.running import Sweep as Sweep

__version__: str
