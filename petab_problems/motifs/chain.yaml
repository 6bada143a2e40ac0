format_version: 1
parameter_file: chain_parameters.tsv
problems:
- condition_files:
  - conditions.tsv
  observable_files:
  - observables3.tsv
  measurement_files:
  - chain_measurements.tsv
  sbml_files:
  - chain.xml
