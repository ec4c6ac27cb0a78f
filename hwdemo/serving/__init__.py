"""What stands between visitors and the models: the queue, the jobs and the recorded examples. No Gradio."""
