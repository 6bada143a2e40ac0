<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="feedback3">
    <listOfCompartments>
      <compartment id="cell" spatialDimensions="3" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="x1" compartment="cell" initialConcentration="3" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="x2" compartment="cell" initialConcentration="0.1" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="x3" compartment="cell" initialConcentration="0.1" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="k_basal1" value="0.2" constant="true"/>
      <parameter id="k_decay1" value="0.3" constant="true"/>
      <parameter id="k_basal2" value="0.2" constant="true"/>
      <parameter id="k_decay2" value="0.4" constant="true"/>
      <parameter id="k_basal3" value="0.2" constant="true"/>
      <parameter id="k_decay3" value="0.5" constant="true"/>
      <parameter id="k_1_to_2" value="1" constant="true"/>
      <parameter id="k_2_to_3" value="1" constant="true"/>
      <parameter id="k_3_to_1" value="1" constant="true"/>
    </listOfParameters>
    <listOfReactions>
      <reaction id="basal1" reversible="false">
        <listOfProducts>
          <speciesReference species="x1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <ci> k_basal1 </ci>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="decay1" reversible="false">
        <listOfReactants>
          <speciesReference species="x1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_decay1 </ci>
              <ci> x1 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="basal2" reversible="false">
        <listOfProducts>
          <speciesReference species="x2" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <ci> k_basal2 </ci>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="decay2" reversible="false">
        <listOfReactants>
          <speciesReference species="x2" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_decay2 </ci>
              <ci> x2 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="basal3" reversible="false">
        <listOfProducts>
          <speciesReference species="x3" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <ci> k_basal3 </ci>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="decay3" reversible="false">
        <listOfReactants>
          <speciesReference species="x3" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_decay3 </ci>
              <ci> x3 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="x1_to_x2" reversible="false">
        <listOfProducts>
          <speciesReference species="x2" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="x1"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> k_1_to_2 </ci>
                <ci> x1 </ci>
              </apply>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <ci> x1 </ci>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="x2_to_x3" reversible="false">
        <listOfProducts>
          <speciesReference species="x3" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="x2"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> k_2_to_3 </ci>
                <ci> x2 </ci>
              </apply>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <ci> x2 </ci>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="x3_to_x1" reversible="false">
        <listOfProducts>
          <speciesReference species="x1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="x3"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> k_3_to_1 </ci>
                <ci> x3 </ci>
              </apply>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <ci> x3 </ci>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
