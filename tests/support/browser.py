"""Opens a page in a headless Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By


@contextmanager
def opening(path):
    driver, binary = shutil.which("chromedriver"), shutil.which("chromium")
    if not (driver and binary):
        assert "GINGHAM_REQUIRE_BROWSER" not in os.environ, "chromium and chromedriver are missing"
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    # The sandbox cannot start as root, and the page must need no network.
    for flag in (
        "--headless",
        "--no-sandbox",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
        "--window-size=1400,900",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.get(path.as_uri())
        yield browser


def find(page, selector):
    return page.find_elements(By.CSS_SELECTOR, selector)
