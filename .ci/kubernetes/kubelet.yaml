apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupRoot: /CGROUP
containerRuntimeEndpoint: unix://FOLDER/containerd.sock
volumePluginDir: FOLDER/plugins
tlsCertFile: FOLDER/admin.crt
tlsPrivateKeyFile: FOLDER/admin.key
authentication:
  x509:
    clientCAFile: FOLDER/admin.crt
failSwapOn: false
resolvConf: ''
# Nothing could pull an image again, so a full disk must not remove one.
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 100Mi
