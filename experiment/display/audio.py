"""Playback of the penalty sound through sounddevice, because PsychoPy's audio back end fails on many computers."""

import subprocess
import sys
import threading

import numpy as np

from dbayes.calibration.checks.result import CheckResult
from dbayes.conditions.arrays import Floats
from dbayes.conditions.design.protocol import Sound

RAMP_S = 0.005
# PulseAudio truncates the last 40 ms of a stream.
PADDING_S = 0.1


def make_waveform(sound: Sound, rate_hz: float) -> Floats:
    time_s = np.arange(round(sound.duration_s * rate_hz)) / rate_hz
    chord = np.sin(2 * np.pi * np.outer(sound.frequencies_hz, time_s)).mean(axis=0)
    envelope = np.minimum(np.minimum(time_s, sound.duration_s - time_s) / RAMP_S, 1)
    return np.pad(sound.volume * chord * envelope, (0, round(PADDING_S * rate_hz))).astype(np.float32)


class AudioPlayer:
    """A player for one sound. The constructor tests the output device and stores the result in `device_check`."""

    def __init__(self, sound: Sound) -> None:
        self._failure_count = self._reported_failure_count = 0
        self._playback_lock = threading.Lock()
        # PortAudio aborts the process if the audio configuration is invalid, so test the import in a subprocess.
        if subprocess.run([sys.executable, "-P", "-c", "import sounddevice"], capture_output=True).returncode < 0:
            self.device_check = CheckResult(
                "sound", False, "PortAudio crashes during initialization.", "Fix the system's audio configuration."
            )
            return
        try:
            import sounddevice
        except OSError:
            hint = "On Debian, run 'sudo apt install libportaudio2'."
            self.device_check = CheckResult("sound", False, "the PortAudio library is missing.", hint)
            return
        self._sounddevice = sounddevice
        try:
            device = sounddevice.query_devices(kind="output")
            # Use the default sample rate, because some devices support no other.
            self._rate_hz = device["default_samplerate"]
            self._waveform = make_waveform(sound, self._rate_hz)
            sounddevice.play(np.zeros_like(self._waveform[:2000]), self._rate_hz, blocking=True)
            self.device_check = CheckResult("sound", True, f"'{device['name']}' plays at {self._rate_hz:g} Hz.")
        except (sounddevice.PortAudioError, ValueError):
            hint = "Connect speakers or headphones and set them as the default output device."
            self.device_check = CheckResult("sound", False, "no sound device could be opened.", hint)

    def play_sound(self) -> None:
        """Start playback in a background thread, because opening a stream blocks for up to two frames."""
        if self.device_check.passed:
            threading.Thread(target=self._play_waveform).start()

    def pop_failure_count(self) -> int:
        """Return the number of playback failures since the previous call."""
        new_failure_count = self._failure_count - self._reported_failure_count
        self._reported_failure_count += new_failure_count
        return new_failure_count

    def _play_waveform(self) -> None:
        with self._playback_lock:
            try:
                self._sounddevice.play(self._waveform, self._rate_hz, blocking=True)
            except (self._sounddevice.PortAudioError, ValueError):
                self._failure_count += 1
