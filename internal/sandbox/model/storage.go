package model

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

const (
	defaultClass = "standard"
	// The volume controller sets this on a claim once it wants a volume made:
	// under WaitForFirstConsumer, after the scheduler has placed a pod.
	// Before 1.23 it sets only this beta form, and since then both.
	wantedProvisioner = "volume.beta.kubernetes.io/storage-provisioner"
	// With this on a volume, the volume controller leaves its deletion to us.
	provisionedBy = "pv.kubernetes.io/provisioned-by"
	provisionerID = prefix + "provisioner"
)

// provisioner makes and deletes the volumes of every StorageClass.
type provisioner struct{ *cluster }

func createDefaultClass(ctx context.Context, c *cluster) error {
	_, err := c.typed.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{
			Name:        defaultClass,
			Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"},
		},
		Provisioner:       provisionerID,
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}, metav1.CreateOptions{})
	return err
}

func addProvisioner(c *cluster) {
	p := provisioner{c}
	claims, volumes := addLoop(c, p.provision), addLoop(c, p.reclaim)
	c.claims.onChange(func(claim *corev1.PersistentVolumeClaim) { claims.Add(nameOf(claim)) })
	c.volumes.onChange(func(volume *corev1.PersistentVolume) { volumes.Add(nameOf(volume)) })
}

func (p provisioner) provision(ctx context.Context, name cache.ObjectName) error {
	claim, ok := p.claims.get(name)
	if !ok || claim.DeletionTimestamp != nil || claim.Spec.VolumeName != "" ||
		claim.Spec.StorageClassName == nil || claim.Annotations[wantedProvisioner] == "" {
		return nil
	}
	class, err := p.typed.StorageV1().StorageClasses().Get(ctx, *claim.Spec.StorageClassName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	volumeName := "pvc-" + string(claim.UID)
	_, err = p.typed.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: volumeName, Annotations: map[string]string{provisionedBy: provisionerID}},
		Spec: corev1.PersistentVolumeSpec{
			ClaimRef: &corev1.ObjectReference{
				APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID,
			},
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			StorageClassName:              class.Name,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			// A CSI source, so that no controller looks for the volume on this machine.
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: "sandbox.kdag.dev", VolumeHandle: volumeName},
			},
		},
	}, metav1.CreateOptions{})
	return ignoreExists(err)
}

func (p provisioner) reclaim(ctx context.Context, name cache.ObjectName) error {
	volume, ok := p.volumes.get(name)
	if !ok || volume.DeletionTimestamp != nil || volume.Annotations[provisionedBy] != provisionerID ||
		volume.Status.Phase != corev1.VolumeReleased ||
		volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}
	return ignoreNotFound(p.typed.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, metav1.DeleteOptions{}))
}
