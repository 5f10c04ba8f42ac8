"""Runs jobs and keeps their results. It knows nothing of Streamlit."""
