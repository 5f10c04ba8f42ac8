def test_a_cycle_is_refused_by_name_and_can_be_mended(visit):
    page = visit("graph", graph="custom", variables=3, edges="a->b, b->c, c->a")
    assert "cycle A → B → C → A" in page.app.error[0].value
    page.app.text_input(key="graph-edges").set_value("c->b, b->a")
    assert "matches the true graph" in page.run().app.success[0].value


def test_the_estimator_is_reached_from_the_theory_and_not_from_a_tab(visit):
    page = visit("graph", variables=3, episodes=5)
    tabs = [option for group in page.app.get("button_group") for option in group.options]
    assert not any("estimator" in str(option) for option in tabs)
    assert "K-sample estimator" in str([each.proto for each in page.app.get("page_link")])
    assert "bias" in visit("graph", view="estimator", variables=3).app.info[0].value


def test_a_wrong_arrow_whose_cause_was_never_changed_asks_for_that_intervention(visit):
    world = "a = uniform(-1, 1); b = a + uniform(-1, 1)"
    assert "No intervention changed a" in visit("graph", equations=world, conditions="b = 0").text
