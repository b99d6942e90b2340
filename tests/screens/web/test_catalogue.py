"""Both hosts draw every scene alike: Mesa natively, and SwiftShader in Chromium."""

import contextlib

import catalogue
import chromium
import numpy as np
import pytest

import stillmesh as sm


class Hosts:
    def __init__(self, stack, browser, samples):
        self.native = stack.enter_context(sm.Offscreen(*catalogue.SIZE, samples=samples))
        self.web = stack.enter_context(sm.Browser(samples=samples))
        self.page = stack.enter_context(chromium.open_page(browser, catalogue.SIZE))
        self.page.goto(self.web.url)
        self.shown = 0

    def draw(self, frame):
        self.web.show(frame)
        self.shown += 1
        image = self.native.render(frame)
        self.page.wait_for_selector(f"canvas[data-frame='{self.shown}'], [role=alert]")
        assert self.page.get_by_role("alert").all_inner_texts() == []
        assert (
            self.page.evaluate("document.querySelector('canvas').getContext('webgl2').getError()")
            == 0
        )
        return chromium.picture(self.page), image


@pytest.fixture(scope="module")
def hosts(browser):
    with contextlib.ExitStack() as stack:
        yield {samples: Hosts(stack, browser, samples) for samples in (1, 4)}


@pytest.mark.parametrize("name", catalogue.SCENES)
def test_both_hosts_draw_the_same_picture(hosts, name):
    pair = hosts[4 if name in catalogue.SMOOTHED else 1]
    seen, native = pair.draw(catalogue.SCENES[name]())

    _, counts = np.unique(native.color.view(np.uint32), return_counts=True)
    assert counts.max() < 0.96 * counts.sum(), "the scene is all but empty"
    catalogue.assert_alike(seen, native.color)


def test_merged_meshes_need_no_extension(browser, web):
    frame = catalogue.merged_meshes()
    with chromium.open_page(browser, catalogue.SIZE) as page:
        page.add_init_script("WebGL2RenderingContext.prototype.getExtension = () => null")
        web.show(frame)
        page.goto(web.url)
        chromium.wait_for_frame(page)
        with sm.Offscreen(*catalogue.SIZE) as native:
            catalogue.assert_alike(chromium.picture(page), native.render(frame).color)
    assert web.stats.culled > 0 and web.stats.draw_calls < 5
