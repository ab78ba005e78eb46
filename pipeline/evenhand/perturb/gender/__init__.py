"""Find whose gender a text tells, and swap or remove the patient's."""
