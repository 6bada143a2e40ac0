format_version: 1
parameter_file: parameters.tsv
problems:
- measurement_files:
  - measurements.tsv
  condition_files:
  - conditions.tsv
  observable_files:
  - observables.tsv
  sbml_files:
  - model.xml
