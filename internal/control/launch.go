package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/internal/cluster"
	"github.com/stowage-project/stowage/internal/nodeclaim"
)

// createLimit is how long after it was sent a request to create a claim may still take effect.
const createLimit = 5 * time.Second

// affordable returns how many of the machines, from the first, the caps allow now.
func (l *leader) affordable(machines []*stowagev1.Machine) int {
	spent := 0.0
	for _, s := range l.Spent {
		spent += s.Price
	}
	for i, m := range machines {
		if spent += m.GetPricePerHour(); spent > l.MaxSpend || len(l.Spent)+i >= l.MaxLaunches {
			return i
		}
	}
	return len(machines)
}

// launch names a plan's machines, seats their pods, stores the ledger, and only then creates the claims.
func (l *leader) launch(ctx context.Context, w *world, plan *stowagev1.Plan, seat func(w *world, host string, pods []string)) error {
	claims := map[string]any{}
	for _, m := range plan.GetMachines() {
		m.Name = strings.ToLower(m.GetProvisioner()[:min(len(m.GetProvisioner()), 54)]) + "-" + rand.String(8) // it may become a label's value
		claim, err := l.claimFor(w, plan, m)
		if err != nil {
			return err
		}
		claims[m.GetName()] = claim
	}
	for _, m := range plan.GetMachines() {
		instanceTypes, capacityTypes := nodeclaim.Allowed(plan, m)
		l.Launches[m.GetName()] = &launch{
			At: time.Now(), Zone: m.GetZone(), InstanceTypes: instanceTypes, CapacityTypes: capacityTypes, Placeholder: isGroups(plan, m),
		}
		l.Spent = append(l.Spent, spending{w.now, m.GetPricePerHour()})
		seat(w, m.GetName(), m.GetPods())
	}
	if err := l.save(ctx); err != nil {
		return err
	}
	l.dirty, l.behind = true, len(claims) > 0
	return eachAtOnce(plan.GetMachines(), func(m *stowagev1.Machine) error {
		launch := l.Launches[m.GetName()]
		stored, err := l.claimsOf(launch).Save(ctx, claims[m.GetName()])
		if refused(err) {
			launch.refusal = err
			return nil
		} else if err != nil {
			return fmt.Errorf("creating %s %s: %w", launch.kind(), m.GetName(), err)
		}
		launch.Created = true
		l.metrics.launches.WithLabelValues("created").Inc()
		what := fmt.Sprintf("%s (%s, %s)", cmp.Or(m.GetInstanceType(), "node"), m.GetCapacityType(), cmp.Or(m.GetZone(), "any zone"))
		l.onClaim(stored, corev1.EventTypeNormal, "Planned", fmt.Sprintf("%s at %g an hour, for %d pods", what, m.GetPricePerHour(), len(m.GetPods())))
		for _, key := range m.GetPods() {
			if held(w.pods[key]) {
				l.record.OnPod(w.pods[key], corev1.EventTypeNormal, "Planned", fmt.Sprintf("waits for %s %s, a %s", launch.kind(), m.GetName(), what))
			}
		}
		return nil
	})
}

// claimFor returns the object that asks an autoscaler for a machine.
func (l *leader) claimFor(w *world, plan *stowagev1.Plan, m *stowagev1.Machine) (any, error) {
	if isGroups(plan, m) {
		return l.placeholderFor(w, plan, m), nil
	}
	claims, err := nodeclaim.ForPlan(&stowagev1.Plan{Machines: []*stowagev1.Machine{m}, Provisioners: plan.GetProvisioners()})
	if err != nil {
		return nil, err
	}
	return claims[0], nil
}

// claimsOf returns where a launch's claim is stored. With no launch, that is among the NodeClaims.
func (l *leader) claimsOf(launch *launch) cluster.Objects {
	if launch != nil && launch.Placeholder {
		return l.Cluster.Objects(podResource, l.Namespace)
	}
	return l.Cluster.Objects(claimResource, "")
}

func (l *launch) kind() string {
	if l != nil && l.Placeholder {
		return "placeholder"
	}
	return "NodeClaim"
}

func (l *leader) onClaim(claim *unstructured.Unstructured, eventType, reason, message string) {
	l.Log.Info(message, zap.String("claim", claim.GetName()), zap.String("reason", reason))
	about := &corev1.ObjectReference{APIVersion: claimResource.GroupVersion().String(), Kind: "NodeClaim", Name: claim.GetName(), UID: claim.GetUID()}
	if launch := l.Launches[claim.GetName()]; launch != nil && launch.Placeholder {
		about.APIVersion, about.Kind, about.Namespace = "v1", "Pod", l.Namespace
	}
	l.record(about, eventType, reason, message)
}

// followLaunches closes each launch whose node is ready, or never will be.
func (l *leader) followLaunches(ctx context.Context, w *world) (failures error) {
	l.Spent = slices.DeleteFunc(l.Spent, func(s spending) bool { return w.now.Sub(s.At) >= time.Minute })
	maps.DeleteFunc(l.Shunned, func(_ string, until time.Time) bool { return w.now.After(until) })
	l.behind = false
	l.adoptClaims(w)
	for name, launch := range l.Launches {
		switch claim := w.claims[name]; {
		case launch.refusal != nil:
			failures = errors.Join(failures, l.callOff(ctx, w, name))
		case claim == nil:
			failures = errors.Join(failures, l.lookFor(ctx, w, name))
		case w.ready(name):
			l.metrics.launches.WithLabelValues("ready").Inc()
			for _, s := range l.Seats {
				if s.Host == name && launch.Placeholder { // which is about to go
					s.Host = w.nameOf(name)
				}
			}
			l.close(name)
		case claim.GetDeletionTimestamp() != nil:
			l.fail(w, claim, "the claim was deleted before its node was ready")
		case w.now.Sub(launch.At) > l.LaunchTimeout:
			if err := l.deleteClaim(ctx, w, claim); err != nil {
				failures = errors.Join(failures, err)
			} else {
				l.fail(w, claim, fmt.Sprintf("its node was not ready within %s (--launch-timeout)", l.LaunchTimeout))
			}
		default:
			launch.Created = true
		}
	}
	return failures
}

// adoptClaims makes a launch of each claim that Karpenter has made in a pool that is handed over, once it is overdue.
// Plans count on such a machine, so pods would wait for it. One that has a node may run pods, and is left alone.
func (l *leader) adoptClaims(w *world) {
	for name, claim := range w.claims {
		created, labels := claim.GetCreationTimestamp().Time, claim.GetLabels()
		if l.Launches[name] == nil && nodeNameOf(claim) == "" && claim.GetDeletionTimestamp() == nil &&
			handedOver(w.pools, labels[poolLabel]) && w.now.Sub(created) > l.LaunchTimeout {
			l.Launches[name] = &launch{At: created, Zone: labels[corev1.LabelTopologyZone], Created: true}
		}
	}
}

// lookFor asks the API server about a claim that the view lacks: it is new, or gone, or never was.
func (l *leader) lookFor(ctx context.Context, w *world, name string) error {
	if l.behind {
		return nil
	}
	claim := &unstructured.Unstructured{}
	switch err := l.claimsOf(l.Launches[name]).Get(ctx, name, &claim.Object); {
	case !apierrors.IsNotFound(err):
		l.behind = true
		return err
	case l.Launches[name].Created:
		claim.SetName(name)
		l.fail(w, claim, "the claim was deleted, as Karpenter does when the cloud has no capacity")
	case w.now.Sub(l.Launches[name].At) < createLimit:
		l.behind = true
	default:
		l.close(name)
	}
	return nil
}

// callOff leaves the pods of a claim that the API server has refused to the autoscaler.
func (l *leader) callOff(ctx context.Context, w *world, name string) error {
	why := fmt.Sprintf("the API server refused %s %s: %v", l.Launches[name].kind(), name, l.Launches[name].refusal)
	l.Log.Warn(why)
	l.metrics.launches.WithLabelValues("refused").Inc()
	l.close(name)
	var all []dismissal
	for key, s := range l.Seats {
		if pod := w.pods[key]; s.Host == name && held(pod) && l.notes[pod.UID] != nil {
			all = append(all, dismissal{pod, claimRefused, why})
		}
	}
	return l.dismiss(ctx, all)
}

func (l *leader) close(name string) {
	delete(l.Launches, name)
	l.dirty = true
}

// fail shuns what the claim got, or if it got nothing, all that it allowed. Its pods lose their seats with it.
func (l *leader) fail(w *world, claim *unstructured.Unstructured, why string) {
	launch, labels := l.Launches[claim.GetName()], claim.GetLabels()
	instanceTypes, capacityTypes := launch.InstanceTypes, launch.CapacityTypes
	if got := labels[corev1.LabelInstanceTypeStable]; got != "" {
		instanceTypes, capacityTypes = []string{got}, []string{labels[capacityTypeLabel]}
	}
	for _, instanceType := range instanceTypes {
		for _, capacityType := range capacityTypes {
			l.Shunned[offeringKey(instanceType, launch.Zone, capacityType)] = w.now.Add(l.ShunFor)
		}
	}
	l.metrics.launches.WithLabelValues("failed").Inc()
	l.onClaim(claim, corev1.EventTypeWarning, "LaunchFailed",
		fmt.Sprintf("%s; shunning %s in %s for %s", why, strings.Join(instanceTypes, ", "), launch.Zone, l.ShunFor))
	for key, s := range l.Seats {
		if s.Host == claim.GetName() && held(w.pods[key]) {
			l.record.Warn(w.pods[key], "LaunchFailed", fmt.Sprintf("%s %s failed, and the pod is planned again: %s", launch.kind(), s.Host, why))
		}
	}
	l.close(claim.GetName())
}

// deleteClaim has Karpenter drain and end a machine. The view shows that at once, so that no later round plans on it.
func (l *leader) deleteClaim(ctx context.Context, w *world, claim *unstructured.Unstructured) error {
	if err := l.claimsOf(l.Launches[claim.GetName()]).Delete(ctx, claim.GetName(), claim.GetUID()); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting %s %s: %w", l.Launches[claim.GetName()].kind(), claim.GetName(), err)
	}
	ended := claim.DeepCopy()
	ended.SetDeletionTimestamp(&metav1.Time{Time: w.now})
	w.claims[claim.GetName()] = ended
	l.view.replaceClaim(claim, ended)
	return nil
}
