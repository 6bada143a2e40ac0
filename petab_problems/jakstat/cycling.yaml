format_version: 1
parameter_file: cycling_parameters.tsv
problems:
- condition_files:
  - conditions.tsv
  observable_files:
  - observables.tsv
  measurement_files:
  - measurements.tsv
  sbml_files:
  - cycling.xml
