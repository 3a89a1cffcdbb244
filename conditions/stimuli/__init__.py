"""The components of a trial's display: populations, dot samples, intervals and text templates."""
