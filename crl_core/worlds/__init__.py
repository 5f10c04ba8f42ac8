"""What makes data and knows the truth."""
