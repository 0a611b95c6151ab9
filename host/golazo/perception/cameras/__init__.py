"""Frame synchronization, calibration selection and offset estimation for the cameras."""
