"""General statistics, independent of this experiment."""

# The minimum number of trials that a fit needs beyond its number of parameters.
MIN_RESIDUAL_DF = 4
