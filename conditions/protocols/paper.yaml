# The experiment as the Methods of Ota & Maloney (2024) describe it.
# To change it, write a file that starts with "extends: paper" and holds only what differs.
# Keys marked (ours) are choices on which the paper is silent.

tasks: [estimation, decision]     # the tasks of a session, in order
groups: {}                        # between participants: each group's name, and what it changes
sessions: {}                      # within participants: each session's name, and what it changes
session_order: balanced           # balanced, or fixed as they are listed

population:                       # what each trial's dots come from
  family: gaussian                # of the heights: gaussian, student_t, laplace, uniform, skew_normal or bimodal
  shape: null                     # student_t's degrees of freedom (4), skew_normal's skew (4) or bimodal's modes (0.9)
  uniform_in: variance            # variance or sigma: which is drawn uniformly on each trial
  sigma_min_mm: 10                # smallest vertical SD (a variance of 100 mm²)
  sigma_max_mm: 20                # largest vertical SD (a variance of 400 mm²)
  horizontal_ratio: 0.70710678    # horizontal SD ÷ vertical SD
  sigma_list: own                 # own or shared: each participant draws their own SDs, or all get one list
  shared_seed: null               # any whole number gives everyone the very same trials

estimation:
  n_points: [30, 5]               # sample sizes, in the order that their blocks are run
  configurations: [S, SU, SL]     # the symmetric interval, its upper half, its lower half
  probabilities: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]  # of S; SU and SL get half of each
  repetitions: 5                  # trials per sample size, configuration and probability
  blocks_per_condition: 1         # blocks that each sample size and configuration is split into
  order: same                     # same or per_sample_size: one order of configurations, or a new one
  practice_trials: 6              # (ours) logged apart and never analysed
  blank_s: 0.5                    # (ours) empty screen before each trial
  preview_s: 1.0                  # dots alone, before the lines appear
  viewing_s: null                 # the dots disappear this long after they appear
  deadline_s: null                # time to answer once the lines appear
  feedback: true                  # show new dots after the response
  feedback_points: 10             # how many new dots
  feedback_s: 2.5                 # how long they stay

decision:
  n_points: [30, 5]               # sample sizes, interleaved
  penalties: [0, -500]            # points for landing above the boundary, interleaved
  trials_per_condition: 50        # trials per sample size and penalty
  samples: random                 # random, twins, or a CSV file of trials
  twin_candidates: 200            # twins are the two extremes among this many samples
  passes: 1                       # show every sample this often, which multiplies the trials
  blocks: 5                       # equal blocks, with a break between them
  shuffle_within: session         # session or block: where the conditions are equally frequent; none keeps a file's order
  blocked_by: null                # n_points, penalty or condition: each block has only one, in a balanced order
  boundary_mm: 180                # height of the boundary above the start square
  boundary_side: above            # below turns the whole task upside down
  max_score: 100                  # points for landing exactly on the boundary, or the best of a reward of your own
  reward: null                    # [height, points] pairs, joined by straight lines; null is the paper's ramp
  start_height_mm: 60             # (ours) the start square's centre, above the screen's bottom edge
  start_size_mm: 12               # (ours) side of the start square; the pen must stay inside it
  practice_trials: 4              # (ours) logged apart, never analysed and not paid
  blank_s: 0.5                    # (ours) empty screen before each trial
  hold_s: 1.0                     # time on the start square before the boundary appears
  ready_min_s: 0.4                # shortest wait until the boundary turns green
  ready_max_s: 0.8                # longest wait until the boundary turns green
  viewing_s: null                 # the dots disappear this long after they appear, and a cross takes their place
  deadline_s: null                # time to answer once the boundary is green; a missed trial scores 0
  feedback: true                  # show the new dot and the scores, and play the penalty sound
  feedback_s: 2.0                 # (ours) how long the outcome stays

pen:
  gain: null                      # (ours) screen mm per tablet mm; null keeps the driver's mapping
  double_tap_s: 0.3               # (ours) a press this soon after another is ignored
  marker: homing                  # (ours) homing, always or never: a cross at the population mean

display:
  refresh_hz: 60                  # a lab session refuses a screen that runs at another rate
  dot_radius_mm: 1.5              # every dot
  line_width_mm: 1.0              # the interval's lines, the boundary and the reward function
  line_length_mm: 200             # (ours) the interval's lines and the boundary
  triangle_mm: 6                  # (ours) the triangles that mark the mean
  marker_mm: 5                    # (ours) the cross at the population mean
  bar_length_mm: 200              # (ours) the response bar, from 0 to 100 %
  bar_height_mm: 6                # (ours) its thickness
  bar_below_centre_mm: 112        # (ours) its position
  reward_width_mm: 45             # (ours) the drawing of the reward function
  text_mm: 8                      # (ours) font size; capitals are 0.73 of it, 0.56° at 60 cm
  text_width_mm: 360              # (ours) instructions wrap at this width
  font: null                      # a .ttf or .otf file; null is DejaVu Sans
  colours:                        # each as "#rrggbb", in quotes
    background: "#000000"         # the whole screen
    text: "#f0f0f0"               # instructions, scores and the read-out
    hint: "#a0a0a0"               # prompts and scale labels
    dots: "#ffffff"               # the sample and the triangles
    feedback: "#ffff00"           # new dots
    lines: "#00ff00"              # the interval's lines, and the boundary once it is live
    ready: "#ffffff"              # the boundary before it is live
    start: "#2060ff"              # the start square
    bar: "#505050"                # the response bar
    bar_fill: "#4090ff"           # the part of the bar left of the pen
    reward: "#ff4040"             # the reward function and the penalty
    marker: "#ffa000"             # the cross at the population mean
    label: "#ff80ff"              # the "practice" and "pilot" labels

sound:                            # (ours) played when the new dot lands above the boundary
  frequencies_hz: [440, 470, 622] # tones played together; close ones sound rough
  duration_s: 0.4                 # length
  volume: 0.6                     # 0 to 1; 0 runs without sound

timing:                           # (ours)
  read_s: 0.5                     # a page of text ignores presses for this long
  break_min_s: 5                  # a break ignores presses for this long
  expected_response_s: 3.0        # only for the expected duration; the authors' mean is 3.1 s
  expected_page_s: 15             # only for the expected duration: one page of text or one break

payment:
  currency: "$"                   # symbol or code
  decimals: 2                     # digits after the decimal mark
  hourly_rate: 12                 # for the time spent in the session
  bonus_per_1000_points: 0.75     # on the decision task's total; never negative

# Any sentence can fill in {estimation_trials}, {estimation_blocks}, {estimation_points},
# {feedback_points}, {decision_trials}, {decision_blocks}, {decision_points}, {penalties},
# {boundary_mm}, {max_score}, {hold_s}, {hourly_rate} and {bonus_rate}.
text:
  welcome:                        # pages at the start of the session
    - |
      Welcome, and thank you for taking part.

      You will see clouds of dots and answer by moving the pen and pressing.

      There are breaks along the way. You may ask the experimenter to stop at any time.
  estimation_instructions:        # pages before the estimation task
    - |
      Judging chances

      On each trial you will see {estimation_points} white dots. They are drawn at random from a hidden cloud, whose spread changes from trial to trial. Two triangles mark the height of the cloud's centre.

      Then two green lines appear. How likely is it that one more dot from the same cloud would fall between the lines?
    - |
      Move the pen left or right to set the chance, from 0 % to 100 %. Press to confirm.

      There is no time limit. There are {estimation_trials} trials in {estimation_blocks} blocks.
  estimation_feedback_instructions: >  # added to the last page if feedback is on
    After each answer, {feedback_points} new yellow dots from the same cloud show you where dots can fall.
  decision_instructions:          # pages before the decision task
    - |
      Placing the cloud

      On each trial {decision_points} white dots follow the pen. They are drawn at random from a hidden cloud, which moves with them. Its spread changes from trial to trial.

      Hold the centre of the cloud on the blue square for {hold_s} s. A white line appears. When it turns green, move the cloud to where you want it and press.
    - |
      One new dot is then drawn from the cloud. The higher it lands, the more you earn: from 0 points at the square to {max_score} points at the green line.

      If it lands above the line, you get that trial's penalty instead: {penalties} points. The penalty is shown beside the line.

      Earn as many points as you can in {decision_trials} trials. Your bonus is {bonus_rate} for every 1000 points.
  decision_feedback_instructions: >  # added to the last page if feedback is on
    The new dot is shown in yellow, with your score.
  viewing_instructions: The dots disappear after {seconds} s.  # added to the last page if viewing_s is set
  deadline_instructions: Once you see green, you have {seconds} s to answer.  # added if deadline_s is set
  practice: |                     # before practice; can fill in {trials}
    Practice

    Practice trials: {trials}. They do not count.
  first_block: |                  # before block 1; can fill in {block}, {blocks} and {trials}
    The task starts now.

    Block {block} of {blocks}: {trials} trials.
  next_block: |                   # the break before each later block; fills in the same
    Take a short break.

    Next is block {block} of {blocks}: {trials} trials.
  resumed: Welcome back. You will go on from where you stopped.  # first page after a resume
  continue_prompt: Press to continue  # under each page
  estimation_question: Chance that a new dot falls between the lines  # under the bar
  percent: "{value} %"            # the read-out and the ends of the bar
  hold_prompt: Hold the cloud's centre on the blue square  # under the start square
  too_early: Too early. Hold until the line turns green  # after leaving the square too soon
  too_slow: Too slow              # after a missed deadline
  penalty: "Penalty: {value}"     # beside the boundary
  trial_score: "This trial: {value}"  # with the outcome
  total_score: "Total: {value}"   # throughout the decision task
  practice_label: PRACTICE        # in a corner during practice
  pilot_label: PILOT (not to scale)  # in a corner of the pilot window
  paused: |                       # after the P key
    Paused

    Experimenter: press P to go on.
  focus_lost: Another window came to the front. Click here first.  # under the pause, if that caused it
  confirm_quit: |                 # after the Escape key
    Stop the session?

    Every finished trial is saved.

    Y = stop        N = go on
  cannot_save: |                  # if the disk is full or gone; can fill in {cause}
    Please call the experimenter.

    The data cannot be saved: {cause}.

    Experimenter: free some space or reconnect the drive, then press Enter.
  closing: That is the end. Thank you!  # the last page
  closing_bonus: You earned {score} points. Your bonus is {bonus}.  # added after the decision task
  closing_prompt: Please call the experimenter (Enter closes this screen)  # under the last page
  money: "{currency}{value}"      # how an amount is written
  either: or                      # joins the last two values of a list
  decimal_mark: "."               # in numbers on screen
