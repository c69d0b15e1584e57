# A Pod with `runtimeClassName: cleat` runs on cleat. Its node needs the handler of that name,
# from contrib/containerd or contrib/crio.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: cleat
handler: cleat
