"""The PsychoPy window, rendering, input events and audio output."""
