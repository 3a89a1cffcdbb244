# The experiment as the authors' data show that it was run. docs/methods.md gives the evidence.
extends: paper

population:
  uniform_in: sigma               # the SD, not the variance, is uniform on 10–20 mm
  horizontal_ratio: 0.5           # σ/2, where the text has σ/√2
  sigma_list: shared              # everyone gets one list of SDs; only the dots differ

estimation:
  order: per_sample_size          # the 5-point blocks come in another order than the 30-point blocks

decision:
  shuffle_within: block           # 10 trials of each condition in every block of 40
