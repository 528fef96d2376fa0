apiVersion: v2
name: sidestep
description: A debugging playground, with a pod for each sandbox
type: application
version: 0.5.0
appVersion: 0.5.0
kubeVersion: '>=1.30.0-0'
