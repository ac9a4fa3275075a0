"""The three tabs of a street result, on one run of the bundled Midtown model."""

import re

import pytest
from playwright.sync_api import expect

from tests.harness.browser import PHONE, launched, overflows, visiting

pytestmark = [pytest.mark.chromium, pytest.mark.redis]


@pytest.fixture(scope="module")
def browser():
    with launched() as chromium:
        yield chromium


class TestEvidence:
    def test_a_backed_street_lists_its_rides_and_the_slider_hides_weak_ones(
        self, browser, midtown_result
    ):
        server, _ = midtown_result
        # Down Tenth Avenue, which runs uptown: nine rides at 26th Street, and five at 36th.
        rides = "".join(
            f"{street - blocks}01 {street - 1}01 {'NE ' * blocks}SW end\n"
            for street, many in ((26, 9), (36, 5))
            for blocks in range(many)
        )
        upload = server.upload("rides.txt", rides, world="midtown")
        fields = {"source": f"upload:{upload}", "world": "midtown", "seed": 0, "public": "on"}
        run = server.submit(**fields, analyses=["reconstruction", "evidence"])
        with visiting(browser, server, **PHONE) as page:
            page.goto(f"/runs/{run}/")
            expect(page.locator("h1")).to_contain_text("Evidence backs 2 false streets.")
            page.get_by_role("button", name="Show a false street").click()
            expect(page.locator("#inspector")).to_contain_text("comes back in 10 of 10 shuffles")
            page.get_by_label("Backed by evidence").check()
            page.get_by_label("Least support").fill("1")
            expect(page.locator("[data-count=false]")).to_have_text("1")
            page.get_by_role("button", name="Show a false street").click()
            expect(page.locator(".needs button")).to_have_text(list("123456789"))
            page.locator(".needs button").last.click()
            page.reload()
            expect(page.locator("#inspector")).to_contain_text("the ride on line 9, at turn 9")
            expect(page.locator("#support-shown")).to_have_text("9")
            assert not overflows(page)
            streets = page.request.get(page.get_by_text("GeoJSON").get_attribute("href")).json()
            supports = [each["properties"].get("support") for each in streets["features"]]
            assert sorted(filter(None, supports)) == [5, 9]
            page.locator("#inspector").get_by_role("button", name="Replay").click()
            expect(page.locator("[data-tab=rides]")).to_contain_text("Recorded ride 9")


class TestInsideTheModel:
    def test_every_choice_redraws_the_map_and_survives_a_reload(self, browser, midtown_result):
        server, run = midtown_result
        with visiting(browser, server, reduced_motion="reduce") as page:

            def drawn():
                canvas = page.locator("#inferred-map .highlights")
                return canvas.evaluate("canvas => canvas.toDataURL()")

            page.goto(f"{run}?tab=inside&layer=1&view=40.755,-73.985,14")
            expect(page.locator("#inside-layer-shown")).to_contain_text("1 of 3")
            pictures = [drawn()]
            page.locator("#inside-layer").press("End")
            expect(page.locator("#inside-layer-shown")).to_contain_text("3 of 3")
            pictures.append(drawn())
            page.get_by_role("button", name="Morph to true").click()
            expect(page.locator("#inside-morph")).to_have_value("0")
            pictures.append(drawn())
            assert len(set(pictures)) == 3

            page.locator("#inside-tab").get_by_label("Tokens alone").check()
            expect(page.locator("#inside-layer")).to_be_disabled()
            report = page.request.get(f"{run}metrics.json").json()["analyses"]["projection"]
            metres = report["controls"]["tokens"]["position_metres"]["value"]
            expect(page.locator("[data-score=position_metres] b")).to_have_text(f"{metres:,.0f} m")
            page.locator("#inside-pairs button").nth(1).click()
            page.reload()
            expect(page.locator("#inside-pairs button").nth(1)).to_have_attribute(
                "aria-pressed", "true"
            )
            expect(page.locator("#true-map")).to_contain_text("The taxi is here")
            expect(page.get_by_role("button", name="Morph to decoded")).to_be_visible()
            page.get_by_label("Its map").check()
            expect(page.locator("#true-map")).not_to_contain_text("The taxi is here")
            page.get_by_label("Inside the model", exact=True).check()
            expect(page.locator("#true-map")).to_contain_text("The taxi is here")
            page.set_viewport_size(PHONE["viewport"])
            assert not overflows(page)


class TestRideExplorer:
    def test_search_drive_force_a_turn_and_share_it(self, browser, midtown_result):
        server, path = midtown_result
        with visiting(browser, server, reduced_motion="reduce") as page:
            verdict, moment = page.locator("#ride-verdict"), page.locator("#ride-moment")
            page.goto(path)
            page.get_by_label("Ride explorer").check()
            expect(verdict).to_contain_text("It leaves the real map.")
            expect(moment).to_contain_text("The probe at layer")

            for field, text in (("From", "42nd & broadway"), ("To", "tenth ave at w 50")):
                page.get_by_label(field, exact=True).fill(text)
                page.keyboard.press("Enter")
                page.wait_for_selector("#rides-tab[aria-busy=false]", state="attached")
            assert re.search(r"from=42\d\d&to=5001", page.url)
            expect(verdict).to_contain_text("It arrives.")
            page.locator("#ride-step").fill("2")
            page.locator("#rose button.illegal").first.click()
            expect(verdict).to_contain_text("You steered it off the map.")
            page.get_by_label("Next turn").click()
            expect(moment).to_contain_text("Off the real map")
            shown = moment.inner_text()
            page.goto(page.url.replace("/?", "/embed/?"))
            expect(moment).to_have_text(shown, use_inner_text=True)
            page.get_by_role("button", name="Undo the forced turn").click()
            expect(verdict).to_contain_text("It arrives.")

            page.locator("#true-map").click()
            expect(verdict).to_contain_text("Now choose a destination.")
            page.locator("#inferred-map").click()
            expect(page.locator("#shortest-note")).to_have_text("0 turns, 0 m")

    def test_rides_are_browsed_by_outcome_and_by_where_they_go_wrong(self, browser, midtown_result):
        server, path = midtown_result
        with visiting(browser, server, **PHONE) as page:
            page.goto(path + "?tab=rides&outcome=valid&page=2&ride=999999")
            expect(page.locator("#ride-verdict")).to_contain_text("no such ride")
            expect(page.locator("#ride-range")).to_contain_text("9\N{EN DASH}16 of")
            page.locator("#ride-list button").first.click()
            expect(page.locator("#ride-verdict")).to_contain_text("It arrives.")
            page.locator("#ride-step").fill("1")
            page.get_by_role("button", name="Play").click()
            expect(page.locator("#ride-moment")).not_to_contain_text("Turn 1 of")

            worst = page.locator("#hot-spots button").first
            worst.click()
            expect(page.locator("#ride-moment")).to_contain_text(worst.get_attribute("title"))
            expect(page.locator("#rose .taken.illegal").last).to_be_visible()
            expect(page.get_by_text("Errors per visit")).to_be_visible()
            assert not overflows(page)
