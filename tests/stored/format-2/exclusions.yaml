# Participants to leave out of the analysis. Their logs are not touched.
# To exclude someone, copy these three lines without the "# " and fill them in.
# task is estimation, decision or all.
#
# - participant: P07
#   task: decision
#   reason: Misunderstood the instructions
#
# To leave out only some trials of a task, add a line with their numbers:
#
#   trials: [12, 13]
#
# If the study has several sessions, add "session: NAME" to leave out only one.
