"""Firefox, for the checks that every page gets. Playwright drives only a Firefox of its own build."""

import pytest
from marionette_driver.marionette import Marionette

from tests.browser import program_or_skip

# Marionette's fresh profile already has updates, telemetry and the other background services off.
_PREFERENCES = {"network.dns.disabled": True, "toolkit.telemetry.enabled": False, "gfx.webrender.all": False}


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firefox")
    driver = Marionette(
        bin=program_or_skip("firefox-esr", "firefox"),
        app="fxdesktop",
        port=0,
        headless=True,
        prefs=_PREFERENCES,
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
    )
    try:
        driver.start_session()
        yield FirefoxTab(driver)
    finally:
        driver.cleanup()


class FirefoxTab:
    """The few methods of Playwright's page that `tests.pages` uses."""

    def __init__(self, driver):
        self._driver = driver
        self.goto, self.go_back, self.reload = driver.navigate, driver.go_back, driver.refresh

    def evaluate(self, function, argument=None):
        return self._driver.execute_script(f"return ({function})(arguments[0])", [argument], sandbox=None)
