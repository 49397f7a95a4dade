"""Each task's view of a gold document: what to learn from it, and how a prediction compares with it."""

from .base import Task
from .classes import Classes
from .entities import Entities
from .relations import Relations

TASKS: dict[str, Task] = {task.name: task for task in (Entities(), Classes(), Relations())}
