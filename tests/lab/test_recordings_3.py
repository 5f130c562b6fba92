"""The third third of the recordings."""

from recorded import hold_to_recording, share


@share(3)
def test_the_report_agrees_with_flux(key, tmp_path):
    hold_to_recording(key, tmp_path)
