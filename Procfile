web: streamlit run app.py --server.port=${PORT:-8501} --server.address=${ADDRESS:-0.0.0.0} --server.headless=true --logger.hideWelcomeMessage=true
