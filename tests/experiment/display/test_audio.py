"""Audio playback, with a fake sounddevice module."""

import queue
import sys
import threading
import types

from dbayes.conditions.design.protocol_files import load_protocol
from dbayes.experiment.display.audio import AudioPlayer


def test_playback_uses_device_sample_rate(monkeypatch):
    played = queue.Queue()
    device = types.SimpleNamespace(
        query_devices=lambda kind: {"name": "dac", "default_samplerate": 44100.0},
        play=lambda wave, rate, blocking: played.put((len(wave), rate)),
    )
    monkeypatch.setitem(sys.modules, "sounddevice", device)
    audio_player = AudioPlayer(load_protocol("paper").sound)
    audio_player.play_sound()
    _silent_probe, sound = played.get(timeout=30), played.get(timeout=30)
    assert audio_player.device_check.passed and sound == (22050, 44100)


def test_playback_failure_is_reported_once(monkeypatch):
    def play_or_fail(wave, rate, blocking):
        if wave.any():
            raise OSError

    device = types.SimpleNamespace(
        query_devices=lambda kind: {"name": "dac", "default_samplerate": 48000.0},
        play=play_or_fail,
        PortAudioError=OSError,
    )
    monkeypatch.setitem(sys.modules, "sounddevice", device)
    audio_player, existing_threads = AudioPlayer(load_protocol("paper").sound), set(threading.enumerate())
    audio_player.play_sound()
    for thread in set(threading.enumerate()) - existing_threads:
        thread.join()
    assert (audio_player.pop_failure_count(), audio_player.pop_failure_count()) == (1, 0)
