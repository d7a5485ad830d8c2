"""The fictional week behind `contextsite up --demo`."""
