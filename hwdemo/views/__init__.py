"""A record as words, Plotly figures, HTML and CSV. Nothing here imports Gradio."""
