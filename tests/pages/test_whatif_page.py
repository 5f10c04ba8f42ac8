"""Spending experiments on /whatif, while the truth is withheld."""


def buttons(page):
    return {each.key for each in page.app.button}


def test_the_budget_is_spent_and_the_truth_shows_only_when_revealed(visit):
    page = visit("whatif", world="hotel", challenge=1, edit=1)
    for name in ("breakfasts", "tourists", "price"):
        assert "0.15" not in page.text
        assert "True graph" not in page.charts
        assert not page.app.text_area
        page.app.button(key=f"experiment_{name}").click()
        page.run()
    assert "breakfasts,tourists,price" in str(page.app.query_params["experiments"])
    assert not {"experiment_price", "edit_world"} & buttons(page)
    page.app.button(key="show_truth").click()
    assert "raising price lowers bookings" in page.run().text
    assert "0.15" in page.text
    assert "True graph" in page.charts
    page.app.button(key="start_again").click()
    assert "3 experiments left" in page.run().text


def test_an_experiment_from_another_world_costs_nothing(visit):
    page = visit("whatif", unfolded=False, challenge=1, experiments="price,heating")
    assert "2 experiments left" in page.text
    assert "This world has no price" in page.text
