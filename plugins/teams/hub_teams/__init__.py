"""nikhub's connector."""
