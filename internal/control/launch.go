package control

import (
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
	for _, m := range plan.GetMachines() {
		m.Name = m.GetProvisioner()[:min(len(m.GetProvisioner()), 54)] + "-" + rand.String(8) // it may become a label's value
	}
	claims, err := nodeclaim.ForPlan(plan)
	if err != nil {
		return err
	}
	machines := map[string]*stowagev1.Machine{}
	for _, m := range plan.GetMachines() {
		instanceTypes, capacityTypes := nodeclaim.Allowed(plan, m)
		l.Launches[m.GetName()] = &launch{At: time.Now(), Zone: m.GetZone(), InstanceTypes: instanceTypes, CapacityTypes: capacityTypes}
		l.Spent, machines[m.GetName()] = append(l.Spent, spending{w.now, m.GetPricePerHour()}), m
		seat(w, m.GetName(), m.GetPods())
	}
	if err := l.save(ctx); err != nil {
		return err
	}
	l.dirty, l.behind = true, len(claims) > 0
	return eachAtOnce(claims, func(claim *unstructured.Unstructured) error {
		stored, err := l.Cluster.Objects(claimResource, "").Save(ctx, claim)
		if refused(err) {
			l.Launches[claim.GetName()].refusal = err
			return nil
		} else if err != nil {
			return fmt.Errorf("creating NodeClaim %s: %w", claim.GetName(), err)
		}
		m := machines[claim.GetName()]
		l.Launches[m.GetName()].Created = true
		l.metrics.launches.WithLabelValues("created").Inc()
		what := fmt.Sprintf("%s (%s, %s)", m.GetInstanceType(), m.GetCapacityType(), m.GetZone())
		l.onClaim(stored, corev1.EventTypeNormal, "Planned", fmt.Sprintf("%s at %g an hour, for %d pods", what, m.GetPricePerHour(), len(m.GetPods())))
		for _, key := range m.GetPods() {
			if held(w.pods[key]) {
				l.record.OnPod(w.pods[key], corev1.EventTypeNormal, "Planned", fmt.Sprintf("waits for NodeClaim %s, a %s", m.GetName(), what))
			}
		}
		return nil
	})
}

func (l *leader) onClaim(claim *unstructured.Unstructured, eventType, reason, message string) {
	l.Log.Info(message, zap.String("claim", claim.GetName()), zap.String("reason", reason))
	l.record(&corev1.ObjectReference{APIVersion: claimResource.GroupVersion().String(), Kind: "NodeClaim", Name: claim.GetName(), UID: claim.GetUID()},
		eventType, reason, message)
}

// followLaunches closes each launch whose node is ready, or never will be.
func (l *leader) followLaunches(ctx context.Context, w *world) (failures error) {
	l.Spent = slices.DeleteFunc(l.Spent, func(s spending) bool { return w.now.Sub(s.At) >= time.Minute })
	maps.DeleteFunc(l.Shunned, func(_ string, until time.Time) bool { return w.now.After(until) })
	l.behind = false
	for name, launch := range l.Launches {
		switch claim := w.claims[name]; {
		case launch.refusal != nil:
			failures = errors.Join(failures, l.callOff(ctx, w, name))
		case claim == nil:
			failures = errors.Join(failures, l.lookFor(ctx, w, name))
		case w.ready(name):
			l.metrics.launches.WithLabelValues("ready").Inc()
			l.close(name)
		case claim.GetDeletionTimestamp() != nil:
			l.fail(w, claim, "Karpenter deleted the claim before its node was ready")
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

// lookFor asks the API server about a claim that the view lacks: it is new, or gone, or never was.
func (l *leader) lookFor(ctx context.Context, w *world, name string) error {
	if l.behind {
		return nil
	}
	claim := &unstructured.Unstructured{}
	switch err := l.Cluster.Objects(claimResource, "").Get(ctx, name, &claim.Object); {
	case !apierrors.IsNotFound(err):
		l.behind = true
		return err
	case l.Launches[name].Created:
		claim.SetName(name)
		l.fail(w, claim, "Karpenter deleted the claim, as it does when the cloud has no capacity")
	case w.now.Sub(l.Launches[name].At) < createLimit:
		l.behind = true
	default:
		l.close(name)
	}
	return nil
}

// callOff leaves the pods of a claim that the API server has refused to Karpenter, whose own it may accept.
func (l *leader) callOff(ctx context.Context, w *world, name string) error {
	why := fmt.Sprintf("the API server refused NodeClaim %s: %v", name, l.Launches[name].refusal)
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
			l.record.Warn(w.pods[key], "LaunchFailed", fmt.Sprintf("NodeClaim %s failed, and the pod is planned again: %s", s.Host, why))
		}
	}
	l.close(claim.GetName())
}

// deleteClaim has Karpenter drain and end a machine. The view shows that at once, so that no later round plans on it.
func (l *leader) deleteClaim(ctx context.Context, w *world, claim *unstructured.Unstructured) error {
	if err := l.Cluster.Objects(claimResource, "").Delete(ctx, claim.GetName(), claim.GetUID()); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting NodeClaim %s: %w", claim.GetName(), err)
	}
	ended := claim.DeepCopy()
	ended.SetDeletionTimestamp(&metav1.Time{Time: w.now})
	w.claims[claim.GetName()] = ended
	l.view.replaceClaim(claim, ended)
	return nil
}
