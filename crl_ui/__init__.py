"""The dashboard and the command. The science and the charts are in crl_core."""
