# About three minutes: every screen, and just enough trials to fit the models.
extends: paper

estimation:
  n_points: [30]
  probabilities: [0.1, 0.3, 0.5, 0.7, 0.9]
  repetitions: 1
  practice_trials: 1
  blank_s: 0.2
  feedback_s: 1.0

decision:
  trials_per_condition: 4
  blocks: 2
  practice_trials: 1
  blank_s: 0.2
  feedback_s: 1.0

timing:
  break_min_s: 0.5
  expected_response_s: 1.5
  expected_page_s: 3
