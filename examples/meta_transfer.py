"""A meta-transfer objective for finding cause and effect (Bengio et al., 2019), in one page.

A causes B. The models P(A) P(B|A) and P(B) P(A|B) fit the training data equally well. When P(A)
changes, the first has one small table to relearn, and the second has both of its tables. So the
causal model adapts faster, and a belief that is trained to reduce regret moves to A → B.
Regret is the negative log-likelihood of the examples that a model meets while it adapts.
"""

import torch
from torch import Tensor
from torch.distributions import Dirichlet

N = 10  # the number of values that A and B each take


def random_distributions(count: int) -> Tensor:
    """A table of `count` rows, each of which is a distribution over the N values."""
    return Dirichlet(torch.ones(N)).sample((count,))


def sample(p_a: Tensor, p_b_given_a: Tensor, steps: int, batch: int) -> tuple[Tensor, Tensor]:
    """Draw A and then B. Each has a row of `batch` examples for every step."""
    a = torch.multinomial(p_a, steps * batch, replacement=True).flatten()
    b = torch.multinomial(p_b_given_a[a], 1)
    return a.view(steps, batch), b.view(steps, batch)


def adapt(joint: Tensor, parent: Tensor, child: Tensor, rate: float) -> Tensor:
    """Start P(parent) P(child | parent) at `joint`, and take one SGD step on each batch.

    Return the log-likelihood of each batch, measured before the model has learned from it.
    """
    marginal = joint.sum(dim=1).log().requires_grad_()  # the parameters are logits
    conditional = joint.log().requires_grad_()
    optimiser = torch.optim.SGD([marginal, conditional], lr=rate)
    scores = []
    for p, c in zip(parent, child, strict=True):
        log_likelihood = marginal.log_softmax(dim=0)[p] + conditional.log_softmax(dim=1)[p, c]
        scores.append(log_likelihood.sum().item())
        optimiser.zero_grad()
        torch.autograd.backward(-log_likelihood.mean())
        optimiser.step()
    return torch.tensor(scores)


def episode(joint: Tensor, steps: int, batch: int, rate: float) -> Tensor:
    """Change P(A), and let both models adapt to the same examples. Row 0 is A → B, row 1 B → A."""
    p_b_given_a = joint / joint.sum(dim=1, keepdim=True)
    a, b = sample(random_distributions(1), p_b_given_a, steps, batch)
    return torch.stack([adapt(joint, a, b, rate), adapt(joint.T, b, a, rate)])


def learn_belief(log_likelihoods: list[Tensor]) -> float:
    """Learn σ(γ), the belief in A → B, from the two models' log-likelihoods in each episode."""
    gamma = torch.zeros((), requires_grad=True)
    optimiser = torch.optim.RMSprop([gamma], lr=0.01)
    for log_likelihood in log_likelihoods:
        log_belief = torch.stack([gamma, -gamma]).sigmoid().log()
        regret = -torch.logsumexp(log_belief + log_likelihood, dim=0)  # −log(σ L₁ + (1 − σ) L₂)
        optimiser.zero_grad()
        torch.autograd.backward(regret)
        optimiser.step()
    return gamma.sigmoid().item()


def main(seed: int = 0) -> None:
    torch.manual_seed(seed)
    # P(A, B). With enough training data, both models would fit exactly this table.
    joint = random_distributions(1).T * random_distributions(N)

    races = torch.stack([episode(joint, steps=20, batch=100, rate=1.0) for _ in range(30)])
    causal, anticausal = races[:, :, -1].mean(dim=0) / 100
    print(f"Log-likelihood per example after adapting: A → B {causal:.3f}, B → A {anticausal:.3f}")

    episodes = [episode(joint, steps=2, batch=20, rate=1.0).sum(dim=1) for _ in range(500)]
    print(f"Belief in A → B: {learn_belief(episodes):.3f}")


if __name__ == "__main__":
    main()
