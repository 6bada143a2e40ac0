"""Tasks, workers, the deadline, the journal, the result directory and progress."""

from petabval.runtime.clock import out_of_time, postpone, until
from petabval.runtime.cluster import Cluster
from petabval.runtime.context import Context
from petabval.runtime.directory import Claim, check_names, claim, newest_result
from petabval.runtime.files import table_text, write_bytes, write_text
from petabval.runtime.journal import Journal
from petabval.runtime.options import MAX_FOLDS, checked_option, checks_options
from petabval.runtime.plans import Plan, Shared, Task, seed_for, together
from petabval.runtime.progress import say
from petabval.runtime.record import (
    FILE_KEYS,
    FORMAT_VERSION,
    RECORD,
    Record,
    listed_files,
    read_record,
    record_bytes,
)
from petabval.runtime.tables import column_types, read_saved_table, table_bytes
from petabval.runtime.workers import one_thread

__all__ = [
    "FILE_KEYS",
    "FORMAT_VERSION",
    "MAX_FOLDS",
    "RECORD",
    "Claim",
    "Cluster",
    "Context",
    "Journal",
    "Plan",
    "Record",
    "Shared",
    "Task",
    "check_names",
    "checked_option",
    "checks_options",
    "claim",
    "column_types",
    "listed_files",
    "newest_result",
    "one_thread",
    "out_of_time",
    "postpone",
    "read_record",
    "read_saved_table",
    "record_bytes",
    "say",
    "seed_for",
    "table_bytes",
    "table_text",
    "together",
    "until",
    "write_bytes",
    "write_text",
]
