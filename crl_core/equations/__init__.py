"""The language in which worlds and interventions are written."""
