format_version: 1
parameter_file: feed_forward_parameters.tsv
problems:
- condition_files:
  - conditions.tsv
  observable_files:
  - observables3.tsv
  measurement_files:
  - feed_forward_measurements.tsv
  sbml_files:
  - feed_forward.xml
