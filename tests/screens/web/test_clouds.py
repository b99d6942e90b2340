import catalogue
import chromium

import stillmesh as sm


def hills(side, **options):
    frame = sm.Frame(**options, lighting=sm.Lighting(eye_dome=1))
    frame.draw(sm.Points(catalogue.hills(side), size=3))
    return frame


def test_a_cloud_arrives_coarse_first_and_settles_on_the_native_picture(browser, web):
    frame = hills(600, camera=catalogue.CAMERA)
    with (
        chromium.open_page(browser, catalogue.SIZE) as page,
        sm.Offscreen(*catalogue.SIZE) as native,
    ):
        page.add_init_script(
            "window.seen = []; new MutationObserver((all) => all.forEach((each) =>"
            " seen.push(each.target.dataset.vertices))).observe(document,"
            " {subtree: true, attributeFilter: ['data-vertices']})"
        )
        web.show(frame)
        page.goto(web.url)
        page.wait_for_selector("canvas[data-vertices='360000']", timeout=60_000)
        assert page.evaluate("seen")[0] == "250000"
        catalogue.assert_alike(chromium.picture(page), native.render(frame).color)


def test_an_export_keeps_its_eye_dome_lighting_at_any_size(browser, tmp_path):
    frame = hills(200)
    frame.clip = [((1, 0, 0), (1, 0, 0))]
    with sm.HtmlRecorder(tmp_path / "a.html", size=(400, 300), samples=1) as recorder:
        recorder.orbit_start = catalogue.CAMERA
        recorder.show(frame)
    with (
        chromium.open_page(browser, catalogue.SIZE) as page,
        sm.Offscreen(*catalogue.SIZE) as native,
    ):
        page.goto((tmp_path / "a.html").as_uri())
        page.wait_for_selector("canvas[data-frame]")
        catalogue.assert_alike(chromium.picture(page), native.render(frame, catalogue.CAMERA).color)
