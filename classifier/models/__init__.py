from classifier.models import reports, workbench
from classifier.models.loop import Encoding, Run, Shard, Suggester

__all__ = ["Encoding", "Run", "Shard", "Suggester", "reports", "workbench"]
