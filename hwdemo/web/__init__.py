"""The Gradio page, its server and its queue."""
