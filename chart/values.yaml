# The server's image, built from the Dockerfile. Required.
image: ''
imagePullSecrets: []
replicas: 2
resources:
  requests: { cpu: 250m, memory: 512Mi }
  limits: { memory: 4Gi }
nodeSelector: {}
tolerations: []

# Where people open it, such as https://debug.example.org.
publicUrl: ''

# Any other variable in docs/settings.md, such as SIDESTEP_SANDBOXES.
settings: {}
# The same for those that are secret, such as ANTHROPIC_API_KEY.
secrets: {}
# A Secret of your own with more of them. It wins, so it can hold SIDESTEP_HOST_KEY and SIDESTEP_DATABASE_URL too.
existingSecret: ''

# By default one is made at install, and kept across upgrades.
hostKey: ''
# postgres://USER:PASSWORD@HOST/DATABASE, unless postgresql.enabled is set.
databaseUrl: ''

# One PostgreSQL in a pod, with no standby and no backups of its own.
postgresql:
  enabled: false
  image: postgres:18
  # The id of a user that the image knows.
  user: 999
  # Empty keeps the data only for the life of the pod.
  storage: 20Gi
  storageClassName: ''
  resources:
    requests: { cpu: 250m, memory: 512Mi }
  # A fixed address, for a cluster with no DNS.
  clusterIP: ''

sandboxes:
  # Any image with python3, such as one built from runtime/Dockerfile. Required.
  image: ''
  # The chart makes it. By default RELEASE_NAMESPACE-sandboxes. Keep no Secret in it but those for pulling.
  namespace: ''
  runtimeClassName: ''
  # Any of nodeSelector, tolerations, affinity, priorityClassName, imagePullSecrets and requests.
  podOptions: {}
  # A ResourceQuota's "hard", such as { pods: 500 }.
  quota: {}
  # Where an install may connect to. A package index on a private network needs its range here.
  builderEgress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
    - ports:
        - { protocol: UDP, port: 53 }
        - { protocol: TCP, port: 53 }

service:
  type: ClusterIP
  clusterIP: ''

# It takes its host from publicUrl.
ingress:
  enabled: false
  className: ''
  tlsSecretName: ''
  # ingress-nginx would otherwise refuse an upload of over 1 MB.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: '0'
    nginx.ingress.kubernetes.io/proxy-request-buffering: 'off'
