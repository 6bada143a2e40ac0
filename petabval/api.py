from petabval.studies import study_cv
from petabval.validation import cross_validate
from petabval.splits.result import split
