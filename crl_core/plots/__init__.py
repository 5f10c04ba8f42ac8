"""Results, models, worlds and tables as charts. plotly and Altair load only when one is drawn."""
