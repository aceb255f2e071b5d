"""A clinical risk score: inputs from hospital records, Sepsis-3 labels, a calibrated forest, validation."""

NOTICE = "For research only. This is not the Sepsis ImmunoScore device, and it is not for clinical use."
