def test_a_cycle_is_refused_by_name_and_can_be_mended(visit):
    page = visit("graph", graph="custom", variables=3, edges="a->b, b->c, c->a")
    assert "cycle A → B → C → A" in page.app.error[0].value
    page.app.text_input(key="graph-edges").set_value("c->b, b->a")
    assert "exact" in page.run().app.success[0].value
