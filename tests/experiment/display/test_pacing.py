"""Late sampling of the pen, on a simulated display with vsync."""

import pytest

from helpers.simulated_screen import FRAME_S, TRACKING_SCENE, SimulatedScreen, measure_tracking


def test_late_sampling_cuts_latency_to_a_third_without_drops():
    paced, baseline = measure_tracking(4000), measure_tracking(4000, conventional=True)
    assert paced["age_s"] < baseline["age_s"] / 3 and paced["error_s"] < 0.0015 < baseline["error_s"]
    assert paced["dropped"] == baseline["dropped"] == 0


def test_longer_lead_time_increases_or_disables_margin():
    slow, too_slow = measure_tracking(2000, lead_time_s=0.003), measure_tracking(2000, lead_time_s=0.007)
    assert 0.006 < slow["margins_s"][0] < FRAME_S / 2 and too_slow["margins_s"] == (None, None)
    assert slow["dropped"] == too_slow["dropped"] == 0 and too_slow["age_s"] == pytest.approx(FRAME_S, rel=0.05)


@pytest.mark.parametrize("lead_time_s", [0.005, 0.012])
def test_slowdown_drops_at_most_three_frames(lead_time_s):
    screen = SimulatedScreen(1, jitter_s=0.0001)
    screen.pacer.measure_margin(screen.draw_frame)
    initial_margin_s, screen.lead_time_s, screen.dropped_frame_count = screen.pacer.margin_s, lead_time_s, 0
    for _ in range(500):
        screen.pacer.present_frame(TRACKING_SCENE)
    assert 1 <= screen.dropped_frame_count <= 3 and (screen.pacer.margin_s or FRAME_S) > max(
        initial_margin_s, lead_time_s
    )


def test_slow_work_after_press_drops_no_frames():
    screen = SimulatedScreen(2, press_times_s=[5 + 0.2371 * index for index in range(20)])
    screen.pacer.measure_margin(screen.draw_frame)
    screen.dropped_frame_count, press_count = 0, 0
    for _ in range(700):
        if screen.pacer.present_frame(TRACKING_SCENE).press:
            screen.now_s, press_count = screen.now_s + 0.012, press_count + 1
    assert (press_count, screen.dropped_frame_count) == (20, 0)
