- id: tflint-ckpt
  name: tflint-ckpt
  description: Find TensorFlow checkpoint restore faults from source
  entry: tflint-ckpt check
  language: python
  # A config file or a documented command can break a restore as surely as code can.
  files: (?i)(\.(py|ipynb|json|ya?ml|toml|ini|cfg|txt|md|markdown|rst|sh|bash|zsh|sbatch|slurm|mk)|(^|/)((gnu)?makefile|pipfile|readme|tflint-ckpt\.lock))$
  # Every call analyses the whole project, so parallel batches would only repeat the work.
  require_serial: true
