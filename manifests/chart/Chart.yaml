apiVersion: v2
name: bootcheck
description: Refuses empty, cut and unreadable bootstrap data before an Azure VM exists
type: application
version: 0.3.0
appVersion: 0.3.0
# For optional fields in matchConditions, and for sidecars.
kubeVersion: ">=1.29.0-0"
